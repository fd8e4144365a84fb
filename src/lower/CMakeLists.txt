tenure_layer(lower sema moves)
