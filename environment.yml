# micromamba create -f environment.yml, then `micromamba activate relume` and make as usual.
name: relume
channels: [conda-forge]
dependencies:
  - python=3.14
  - make
  - pip
  - pip:
      - torch==2.16.0
      - -e .[notebooks,course,test]
