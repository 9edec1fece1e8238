Collections:
- Name: PAL-GCD
  README: configs/palgcd/README.md
  Paper:
    Title: Prior-Constrained Association Learning for Fine-Grained Generalized Category Discovery
    URL: https://arxiv.org/abs/2502.09501
Models:
- Name: palgcd_vitb16_cars_real
  In Collection: PAL-GCD
  Config: configs/palgcd/palgcd_vitb16_cars_real.py
- Name: 'cpu_methods: PAL-GCD'
  Metadata:
    Measured by: focus-mm benchmark cpu_methods --rows 'PAL-GCD' --cfg-options model.amp=fast
    Setting: DINO ViT-S/16 at 128 pixels, a bank of 4 views, 14 epochs in batches of 64.
    Seeds: 1
  Results:
  - Task: Generalized Category Discovery
    Dataset: Cars-40, real to sketch (partial, filter domain, held-out originals)
    Metrics:
      Measured All (k-means, K given): 31.1
      Measured Old (k-means, K given): 40.3
      Measured New (k-means, K given): 22.4
  In Collection: PAL-GCD
  Config: configs/palgcd/palgcd_vitb16_cars_real.py
