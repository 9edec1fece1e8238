Collections:
- Name: HypCD
  README: configs/hypcd/README.md
  Paper:
    Title: Hyperbolic Category Discovery
    URL: https://arxiv.org/abs/2504.06120
Models:
- Name: hypcd_vitb16_cars_real
  In Collection: HypCD
  Config: configs/hypcd/hypcd_vitb16_cars_real.py
- Name: 'cpu_methods: HypCD'
  Metadata:
    Measured by: focus-mm benchmark cpu_methods --rows 'HypCD' --cfg-options model.amp=fast
    Setting: DINO ViT-S/16 at 128 pixels, a bank of 4 views, 14 epochs in batches of 64.
    Seeds: 1
  Results:
  - Task: Generalized Category Discovery
    Dataset: Cars-40, real to sketch (partial, filter domain, held-out originals)
    Metrics:
      Measured All (k-means, K given): 27.8
      Measured Old (k-means, K given): 36.9
      Measured New (k-means, K given): 19.1
  In Collection: HypCD
  Config: configs/hypcd/hypcd_vitb16_cars_real.py
