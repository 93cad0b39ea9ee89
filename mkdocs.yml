site_name: gw
theme:
  name: material
  font: false
markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
exclude_docs: "*.py"
validation:
  anchors: warn
nav:
  - index.md
  - Tutorial: tutorial.md
  - Rules:
      - language.md
      - rules.md
      - drawing.md
      - genres.md
      - new-genre.md
  - Puzzles:
      - puzzles.md
      - solving.md
      - hints.md
      - digging.md
      - generating.md
      - new-generator.md
      - inducing.md
      - sharing.md
      - puzzlink.md
  - Experiments:
      - datasets.md
      - training.md
      - generated-datasets.md
      - own-model.md
      - experiments.md
      - exporting.md
      - language-models.md
  - Results:
      - speed.md
      - results-counting.md
      - results-pencil.md
      - results-generators.md
      - results-difficulty.md
      - results-datasets.md
      - results-transfer.md
      - results-recurrent.md
      - graph.md
      - slots.md
  - Reference:
      - commands.md
      - python.md
      - dataset-reference.md
      - dataset-format.md
      - run-format.md
      - kernel.md
      - installing.md
      - architecture.md
