site_name: xregr
theme: readthedocs
exclude_docs: "*.py"
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions: [mkdocs-click, tables, fenced_code]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            # The shared options' entries are added to the docstrings at import.
            force_inspection: true
            docstring_options: {warnings: false}
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
nav:
  - index.md
  - Start: [recipes.md, coming-from.md]
  - Analyses:
      - regression.md
      - results.md
      - periods-and-regions.md
      - comparing-samples.md
      - changes.md
      - extremes.md
      - ensembles.md
      - robust.md
      - resampling.md
      - checking-a-model.md
      - other-models.md
      - plots.md
  - Data: [indices.md, alignment.md, time-and-seasons.md, missing-data-and-weights.md]
  - Batch work: [command-line.md, large-archives.md]
  - Evidence: [methods.md, calibration.md, benchmarks.md]
  - Reference: [api.md, limits.md, architecture.md]
