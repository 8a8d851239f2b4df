site_name: alzoo
strict: true
use_directory_urls: false # so that the built pages open from disk
validation: {anchors: warn, omitted_files: warn, unrecognized_links: warn}
exclude_docs: "*.py\n__pycache__"
hooks: [docs/reference/generate.py]

theme: {name: readthedocs, highlightjs: false, navigation_depth: 2} # the pages load nothing from elsewhere
extra_css: [style.css]
markdown_extensions: [tables, {pymdownx.highlight: {noclasses: true}}, pymdownx.superfences, {toc: {permalink: true}}]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options: {show_root_heading: true, show_source: false, show_bases: false, merge_init_into_class: true}

nav:
  - index.md
  - Tutorials: [tutorials/first-score.md, tutorials/study.md, tutorials/own-network.md]
  - How-to guides:
      - how-to/install.md
      - how-to/cohorts.md
      - how-to/simulation.md
      - how-to/training.md
      - how-to/scoring.md
      - how-to/evaluation.md
      - how-to/calibration.md
      - how-to/reproduce.md
      - how-to/tuning.md
      - how-to/clusters.md
      - how-to/sharing.md
      - how-to/service.md
      - how-to/label.md
      - how-to/deploy.md
      - how-to/adding-a-paper.md
  - Concepts:
      - concepts/leakage.md
      - concepts/subgroups.md
      - concepts/alignment.md
      - concepts/maps.md
      - concepts/published-weights.md
      - concepts/architecture.md
      - concepts/results.md
      - concepts/speed.md
  - Reference: [reference/commands.md, reference/settings.md, reference/api.md, reference/run.md, reference/formats.md]
