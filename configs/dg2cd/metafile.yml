Collections:
- Name: DG2CD-Net
  README: configs/dg2cd/README.md
  Paper:
    Title: 'When Domain Generalization meets Generalized Category Discovery: An Adaptive Task-Arithmetic
      Driven Approach'
    URL: https://arxiv.org/abs/2503.14897
Models:
- Name: dg2cd_vitb16_cars_real
  In Collection: DG2CD-Net
  Config: configs/dg2cd/dg2cd_vitb16_cars_real.py
- Name: 'cpu_methods: DG2CD-Net, with paintings'
  Metadata:
    Measured by: focus-mm benchmark cpu_methods --rows 'DG2CD-Net, with paintings' --cfg-options model.amp=fast
    Setting: DINO ViT-S/16 at 128 pixels, a bank of 4 views, 14 epochs in batches of 64.
    Seeds: 1
  Results:
  - Task: Generalized Category Discovery
    Dataset: Cars-40, real to sketch (partial, filter domain, extra training domains, held-out originals)
    Metrics:
      Measured All (k-means, K given): 16.4
      Measured Old (k-means, K given): 18.2
      Measured New (k-means, K given): 14.6
  In Collection: DG2CD-Net
  Config: configs/dg2cd/dg2cd_vitb16_cars_real.py
- Name: hyp_dg2cd_vitb16_cars_real
  In Collection: DG2CD-Net
  Config: configs/dg2cd/hyp_dg2cd_vitb16_cars_real.py
