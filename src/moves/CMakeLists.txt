tenure_layer(moves core)
