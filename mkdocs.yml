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
  - recipes.md
  - Analyses: [regression.md, ensembles.md, changes.md, extremes.md, robust.md, resampling.md, checking-a-model.md, other-models.md, comparing-samples.md, plots.md]
  - Data: [alignment.md, time-and-seasons.md, periods-and-regions.md, missing-data-and-weights.md, indices.md]
  - Batch work: [command-line.md, large-archives.md]
  - Evidence: [methods.md, calibration.md, benchmarks.md]
  - Reference: [api.md, coming-from.md, limits.md, architecture.md]
