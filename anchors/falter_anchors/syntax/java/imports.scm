; Each match is a @module that is imported, with one @name from it, or else as a whole.

(import_declaration (scoped_identifier name: (_) @name) @module)
(import_declaration "static" (scoped_identifier scope: (_) @module))
(import_declaration (scoped_identifier) @module (asterisk))
