tenure_layer(n0 moves ownership interp codegen)
