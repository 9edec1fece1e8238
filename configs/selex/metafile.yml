Collections:
- Name: SelEx
  README: configs/selex/README.md
  Paper:
    Title: 'SelEx: Self-Expertise in Fine-Grained Generalized Category Discovery'
    URL: https://arxiv.org/abs/2408.14371
Models:
- Name: hyp_selex_vitb16_cars_real
  In Collection: SelEx
  Config: configs/selex/hyp_selex_vitb16_cars_real.py
- Name: 'cpu_methods: Hyp-SelEx'
  Metadata:
    Measured by: focus-mm benchmark cpu_methods --rows 'Hyp-SelEx' --cfg-options model.amp=fast
    Setting: DINO ViT-S/16 at 128 pixels, a bank of 4 views, 14 epochs in batches of 64.
    Seeds: 1
  Results:
  - Task: Generalized Category Discovery
    Dataset: Cars-40, real to sketch (partial, filter domain, held-out originals)
    Metrics:
      Measured All (k-means, K given): 32.4
      Measured Old (k-means, K given): 43.2
      Measured New (k-means, K given): 22.0
  In Collection: SelEx
  Config: configs/selex/hyp_selex_vitb16_cars_real.py
- Name: selex_vitb16_cars_real
  In Collection: SelEx
  Config: configs/selex/selex_vitb16_cars_real.py
- Name: 'cpu_methods: SelEx'
  Metadata:
    Measured by: focus-mm benchmark cpu_methods --rows 'SelEx' --cfg-options model.amp=fast
    Setting: DINO ViT-S/16 at 128 pixels, a bank of 4 views, 14 epochs in batches of 64.
    Seeds: 1
  Results:
  - Task: Generalized Category Discovery
    Dataset: Cars-40, real to sketch (partial, filter domain, held-out originals)
    Metrics:
      Measured All (k-means, K given): 29.5
      Measured Old (k-means, K given): 36.4
      Measured New (k-means, K given): 22.8
  In Collection: SelEx
  Config: configs/selex/selex_vitb16_cars_real.py
