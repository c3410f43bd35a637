; Each match is a @module that is imported, with one @name from it, or else as a whole.

(import_statement name: [(dotted_name) @module (aliased_import name: (_) @module)])
(import_from_statement
  module_name: (_) @module
  name: [(dotted_name) @name (aliased_import name: (_) @name)])
(import_from_statement module_name: (_) @module (wildcard_import))
