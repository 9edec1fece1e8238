Collections:
- Name: CDAD-Net
  README: configs/cdad/README.md
  Paper:
    Title: 'CDAD-Net: Bridging Domain Gaps in Generalized Category Discovery'
    URL: https://arxiv.org/abs/2404.05366
Models:
- Name: cdad_target_vitb16_cars_real
  In Collection: CDAD-Net
  Config: configs/cdad/cdad_target_vitb16_cars_real.py
- Name: cdad_vitb16_cars_real
  In Collection: CDAD-Net
  Config: configs/cdad/cdad_vitb16_cars_real.py
- Name: 'cpu_methods: CDAD-Net'
  Metadata:
    Measured by: focus-mm benchmark cpu_methods --rows 'CDAD-Net' --cfg-options model.amp=fast
    Setting: DINO ViT-S/16 at 128 pixels, a bank of 4 views, 14 epochs in batches of 64.
    Seeds: 1
  Results:
  - Task: Generalized Category Discovery
    Dataset: Cars-40, real to sketch (partial, filter domain, held-out originals)
    Metrics:
      Measured All (k-means, K given): 28.4
      Measured Old (k-means, K given): 38.6
      Measured New (k-means, K given): 18.7
  In Collection: CDAD-Net
  Config: configs/cdad/cdad_vitb16_cars_real.py
