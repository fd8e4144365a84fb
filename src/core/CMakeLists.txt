tenure_layer(core base)
