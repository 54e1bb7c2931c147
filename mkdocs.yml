site_name: blindens
site_description: Infer true labels from many fallible voters, with no ground truth.
site_dir: outputs/site
strict: true
use_directory_urls: false  # so that the pages also open from the disk
exclude_docs: |
  /runs/
  /site/*.py
  __pycache__/
hooks: [docs/site/hooks.py]
extra_css: [site/style.css]
watch: [README.md, CHANGELOG.md, blindens]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # the site makes no request to another host
  icon: {logo: material/vote-outline}
  palette: {primary: indigo, accent: blue}
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

markdown_extensions:
  - admonition
  - pymdownx.arithmatex: {generic: true}
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 4}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/site/public_names.py]
            members: false
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_bases: false
            show_source: false
            show_signature_annotations: false
            separate_signature: true
            docstring_section_style: list
            docstring_options:
              returns_multiple_items: false
              returns_named_value: false
              warn_missing_types: false
              warn_unknown_params: false

nav:
  - Home: index.md
  - Tutorials for practitioners:
      - tutorials/crowd.md
      - tutorials/judges.md
      - tutorials/ensemble.md
      - tutorials/rules.md
      - tutorials/leaderboard.md
      - tutorials/rounds.md
  - Tutorials for researchers:
      - tutorials/sweep.md
      - tutorials/core.md
      - tutorials/gradient.md
      - tutorials/cla.md
  - How it works:
      - explanation/independent.md
      - explanation/dependent.md
      - explanation/auto.md
      - explanation/cla.md
      - explanation/kinds.md
      - explanation/checks.md
      - explanation/ranking.md
  - Results:
      - results/accuracy.md
      - results/reproduction.md
      - results/speed.md
  - Reference:
      - reference/inputs.md
      - reference/outputs.md
      - reference/cli.md
      - reference/sweep.md
      - reference/scale.md
      - reference/catalogue.md
  - Python reference:
      - blindens: reference/blindens.md
      - blindens.methods: reference/methods.md
      - blindens.core: reference/core.md
      - blindens.cla: reference/cla.md
      - blindens.datasets: reference/datasets.md
      - blindens.report: reference/plots.md
      - blindens.sklearn: reference/sklearn.md
      - blindens.experiments: reference/experiments.md
  - Development:
      - contributing.md
      - architecture.md
      - changelog.md
