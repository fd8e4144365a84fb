tenure_layer(verify core)
