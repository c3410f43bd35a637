; Each match is a @module that is imported, with one @name from it, or else as a whole.

(import_spec path: (_) @module)
