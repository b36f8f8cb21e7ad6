site_name: c4env
theme: readthedocs
strict: true
use_directory_urls: false
hooks: [scripts/site_hooks.py]
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}
markdown_extensions: [tables, fenced_code]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents, train]
          options: {show_root_heading: true, show_source: false, show_if_no_docstring: false, docstring_options: {warnings: false}}
nav:
  - index.md
  - tutorial.md
  - glossary.md
  - Train: [training.md, runs.md, sweeps.md, learners.md, ntuple.md, neural.md, algorithms.md, data.md, gpu.md]
  - Judge: [players.md, judging.md, diagnosis.md, proving.md, solver.md, marking.md, language-models.md]
  - Play and share: [play.md, sharing.md, in-and-out.md]
  - Write code: [environment.md, boards.md, own-code.md, python.md, reference.md]
  - Figures: [results.md, benchmarks.md]
  - Work on c4env: [architecture.md, formats.md, changelog.md]
