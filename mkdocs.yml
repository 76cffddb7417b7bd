# `make manual` builds the site into build/manual. tools/manual.py adds the generated pages.
site_name: scara_control
site_dir: build/manual
strict: true
use_directory_urls: false
hooks: [tools/manual.py]

theme:
  name: material
  # Nothing is loaded from elsewhere. The pages read from a disk; search needs `mkdocs serve`.
  font: false
  features: [navigation.sections, content.code.copy, search.highlight]

plugins: [search]
extra_css: [manual.css]

markdown_extensions:
  - tables
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.arithmatex: {generic: true}

not_in_nav: files/

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Tutorials:
      - tutorial.md
      - lagrangian-to-controller.md
  - How to:
      - robots.md
      - pendant.md
      - programs.md
      - program-files.md
      - cell.md
      - signals.md
      - conveyor.md
      - cycle-time.md
      - python.md
      - viewing.md
      - control.md
      - sweep.md
      - commissioning.md
      - calibration.md
      - identification.md
      - ringing.md
      - learning.md
      - stand_in.md
      - hardware.md
      - launch.md
      - actions.md
  - Mechanics:
      - model.md
      - toolkit.md
      - contacts.md
      - cart.md
      - horseshoe.md
  - Reference:
      - results.md
      - ros.md
      - reference/python.md
      - reference/commands.md
      - reference/parameters.md
      - performance.md
      - architecture.md
