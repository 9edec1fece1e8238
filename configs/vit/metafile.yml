Collections:
- Name: Frozen ViT
  README: configs/vit/README.md
Models:
- Name: vit_tuned_vitb16_cars_real
  In Collection: Frozen ViT
  Config: configs/vit/vit_tuned_vitb16_cars_real.py
- Name: vit_vitb16_cars_real
  In Collection: Frozen ViT
  Config: configs/vit/vit_vitb16_cars_real.py
- Name: 'cpu_methods: Frozen'
  Metadata:
    Measured by: focus-mm benchmark cpu_methods --rows 'Frozen' --cfg-options model.amp=fast
    Setting: DINO ViT-S/16 at 128 pixels, a bank of 4 views, 14 epochs in batches of 64.
    Seeds: 1
  Results:
  - Task: Generalized Category Discovery
    Dataset: Cars-40, real to sketch (partial, filter domain, held-out originals)
    Metrics:
      Measured All (k-means, K given): 16.8
      Measured Old (k-means, K given): 20.3
      Measured New (k-means, K given): 13.4
  In Collection: Frozen ViT
  Config: configs/vit/vit_vitb16_cars_real.py
