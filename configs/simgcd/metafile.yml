Collections:
- Name: SimGCD
  README: configs/simgcd/README.md
  Paper:
    Title: 'Parametric Classification for Generalized Category Discovery: A Baseline Study'
    URL: https://arxiv.org/abs/2211.11727
Models:
- Name: simgcd_vitb16_cars_real
  In Collection: SimGCD
  Config: configs/simgcd/simgcd_vitb16_cars_real.py
- Name: 'cpu_methods: SimGCD'
  Metadata:
    Measured by: focus-mm benchmark cpu_methods --rows 'SimGCD' --cfg-options model.amp=fast
    Setting: DINO ViT-S/16 at 128 pixels, a bank of 4 views, 14 epochs in batches of 64.
    Seeds: 1
  Results:
  - Task: Generalized Category Discovery
    Dataset: Cars-40, real to sketch (partial, filter domain, held-out originals)
    Metrics:
      Measured All (k-means, K given): 32.4
      Measured Old (k-means, K given): 41.1
      Measured New (k-means, K given): 24.0
  In Collection: SimGCD
  Config: configs/simgcd/simgcd_vitb16_cars_real.py
