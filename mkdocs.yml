site_name: certsep
site_description: Prove whether labelled points are linearly separable, and find the exact maximum margin.
site_dir: build/manual
strict: true
use_directory_urls: false  # so that the pages can also be opened as files
hooks: [docs/site/hooks.py]
exclude_docs: "*.py*"

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # the theme would fetch its fonts from another host
  palette: {primary: blue grey, accent: deep orange}
  icon: {logo: material/set-split}
  features: [navigation.footer, search.highlight]
extra_css: [site/style.css]

markdown_extensions:
  - attr_list
  - md_in_html
  - mkdocs-click
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: public
            inherited_members: true
            members_order: alphabetical
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_toc_entry: false
            show_source: false

nav:
  - Overview: index.md
  - Tutorials:
      - tutorials/certify.md
      - tutorials/network.md
      - tutorials/regression.md
      - tutorials/audit.md
      - tutorials/solver.md
  - Using certsep:
      - python.md
      - cli.md
      - results.md
      - data.md
      - All classes, and classifiers: joint.md
      - errors.md
      - estimator.md
      - networks.md
      - depth.md
      - regression.md
      - testing.md
      - limits.md
  - The theorems:
      - relu.md
      - sigmoid.md
      - experiments.md
      - audit.md
      - errata.md
      - coq.md
  - Notebooks:
      - Getting started: notebooks/getting_started.md
      - Two kinds of proof: notebooks/separability.md
      - Finding wrong labels: notebooks/label_errors.md
      - A CNN by depth: notebooks/by_depth.md
      - The ReLU layer: notebooks/relu.md
      - The sigmoid classifiers: notebooks/sigmoid.md
      - Random networks: notebooks/random_networks.md
  - Reference:
      - reference/commands.md
      - reference/certsep.md
      - reference/results.md
      - reference/theory.md
      - reference/audit.md
      - reference/experiments.md
      - reference/testing.md
      - format.md
      - data/README.md
  - How it works:
      - method.md
      - architecture.md
      - performance.md
      - mnist.md
  - glossary.md
