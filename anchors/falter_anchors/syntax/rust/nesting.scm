; Text in which brackets do not count, and braces that hold no statements.

[(string_literal) (raw_string_literal) (char_literal)] @string
[(line_comment) (block_comment)] @comment
(field_initializer_list "{" @value_open)
(field_declaration_list "{" @value_open)
(enum_variant_list "{" @value_open)
(struct_pattern "{" @value_open)
(use_list "{" @value_open)
(token_tree "{" @value_open)

[(use_declaration) (attribute_item)] @preamble

; Any tokens may stand here.
[(token_tree) (token_tree_pattern)] @tokens
