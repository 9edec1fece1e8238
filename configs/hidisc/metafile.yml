Collections:
- Name: HiDISC
  README: configs/hidisc/README.md
  Paper:
    Title: 'HIDISC: A Hyperbolic Framework for Domain Generalization with Generalized Category Discovery'
    URL: https://arxiv.org/abs/2510.17188
Models:
- Name: hidisc_synth_vitb16_cars_real
  In Collection: HiDISC
  Config: configs/hidisc/hidisc_synth_vitb16_cars_real.py
- Name: hidisc_vitb16_cars_real
  In Collection: HiDISC
  Config: configs/hidisc/hidisc_vitb16_cars_real.py
- Name: 'cpu_methods: HiDISC'
  Metadata:
    Measured by: focus-mm benchmark cpu_methods --rows 'HiDISC' --cfg-options model.amp=fast
    Setting: DINO ViT-S/16 at 128 pixels, a bank of 4 views, 14 epochs in batches of 64.
    Seeds: 1
  Results:
  - Task: Generalized Category Discovery
    Dataset: Cars-40, real to sketch (partial, filter domain, held-out originals)
    Metrics:
      Measured All (k-means, K given): 18.7
      Measured Old (k-means, K given): 24.2
      Measured New (k-means, K given): 13.4
  In Collection: HiDISC
  Config: configs/hidisc/hidisc_vitb16_cars_real.py
