; Each match is a @module that is imported, with one @name from it, or else as a whole.

(use_declaration argument: (scoped_identifier path: (_) @module name: (_) @name))
(use_declaration argument: (use_as_clause path: (scoped_identifier path: (_) @module name: (_) @name)))
(use_declaration argument: (scoped_use_list path: (_) @module list: (use_list (identifier) @name)))
(use_declaration argument: (scoped_use_list path: (_) @module list: (use_list (self))))
(use_declaration argument: (use_wildcard (_) @module))
(mod_item name: (_) @module !body)
