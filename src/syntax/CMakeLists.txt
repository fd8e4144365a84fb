tenure_layer(syntax base)
find_library(UTF8PROC libutf8proc.a REQUIRED)
target_link_libraries(tenure_syntax PRIVATE ${UTF8PROC})
