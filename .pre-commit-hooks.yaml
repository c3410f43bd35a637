- id: falter
  name: falter check
  description: Reads functions through a local model, and shows where they are probably wrong.
  language: python
  entry: falter check
  # Keep "--" last in your own args, so that no file's name is taken for a flag.
  args: ["--"]
  types_or: [python, jupyter, javascript, jsx, ts, tsx, go, rust, java]
  # Those types have more suffixes than Falter reads, and a file that it cannot read is an error.
  files: (^|/)[^./]+$|\.(py|pyw|ipynb|[cm]?[jt]s|[jt]sx|go|rs|java)$
  exclude: (^|/)(node_modules|_?vendor|vendored|third[_-]party)/
  # Each process would load the model.
  require_serial: true
