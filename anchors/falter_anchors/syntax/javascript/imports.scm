; Each match is a @module that is imported, with one @name from it, or else as a whole.
; A module without a leading dot or an alias such as @/ is another package's.

((import_statement
  (import_clause [(named_imports (import_specifier name: (_) @name)) (identifier) @name])
  source: (string (string_fragment) @module))
  (#match? @module "^([.]|[@~#]/)"))
((import_statement (import_clause (namespace_import)) source: (string (string_fragment) @module))
  (#match? @module "^([.]|[@~#]/)"))
((export_statement
  (export_clause (export_specifier name: (_) @name))
  source: (string (string_fragment) @module))
  (#match? @module "^([.]|[@~#]/)"))
((export_statement "*" source: (string (string_fragment) @module))
  (#match? @module "^([.]|[@~#]/)"))
((call_expression function: (identifier) @_name arguments: (arguments (string (string_fragment) @module)))
  (#eq? @_name "require")
  (#match? @module "^[.]"))
