Collections:
- Name: CMS
  README: configs/cms/README.md
  Paper:
    Title: Contrastive Mean-Shift Learning for Generalized Category Discovery
    URL: https://arxiv.org/abs/2404.09451
Models:
- Name: cms_vitb16_cars_real
  In Collection: CMS
  Config: configs/cms/cms_vitb16_cars_real.py
- Name: 'cpu_methods: CMS'
  Metadata:
    Measured by: focus-mm benchmark cpu_methods --rows 'CMS' --cfg-options model.amp=fast
    Setting: DINO ViT-S/16 at 128 pixels, a bank of 4 views, 14 epochs in batches of 64.
    Seeds: 1
  Results:
  - Task: Generalized Category Discovery
    Dataset: Cars-40, real to sketch (partial, filter domain, held-out originals)
    Metrics:
      Measured All (k-means, K given): 31.3
      Measured Old (k-means, K given): 43.2
      Measured New (k-means, K given): 19.9
  In Collection: CMS
  Config: configs/cms/cms_vitb16_cars_real.py
