# micromamba create -f environment.yml, then `micromamba activate relume` and make as usual.
name: relume
channels: [conda-forge]
dependencies:
  - python=3.11
  - make
  - pip
  - pip:
      - torch==2.13.0
      - -e .[notebooks,course,test]
