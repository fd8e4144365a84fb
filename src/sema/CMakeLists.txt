tenure_layer(sema syntax)
