tenure_layer(verify core ownership)
