tenure_layer(ownership core moves)
