Collections:
- Name: FSDG
  README: configs/fsdg/README.md
Models:
- Name: fsdg_r50_birds31_cub
  In Collection: FSDG
  Config: configs/fsdg/fsdg_r50_birds31_cub.py
- Name: fsdg_r50_birds31_inaturalist
  In Collection: FSDG
  Config: configs/fsdg/fsdg_r50_birds31_inaturalist.py
- Name: fsdg_r50_birds31_nabirds
  In Collection: FSDG
  Config: configs/fsdg/fsdg_r50_birds31_nabirds.py
- Name: fsdg_r50_compcars_surveillance
  In Collection: FSDG
  Config: configs/fsdg/fsdg_r50_compcars_surveillance.py
- Name: fsdg_r50_compcars_web
  In Collection: FSDG
  Config: configs/fsdg/fsdg_r50_compcars_web.py
- Name: fsdg_r50_cub_paintings_painting
  In Collection: FSDG
  Config: configs/fsdg/fsdg_r50_cub_paintings_painting.py
- Name: fsdg_r50_cub_paintings_photo
  In Collection: FSDG
  Config: configs/fsdg/fsdg_r50_cub_paintings_photo.py
- Name: fsdg_vitb16_aircraft_real
  In Collection: FSDG
  Config: configs/fsdg/fsdg_vitb16_aircraft_real.py
- Name: fsdg_vitb16_cars_real
  In Collection: FSDG
  Config: configs/fsdg/fsdg_vitb16_cars_real.py
- Name: 'cpu_methods: FSDG'
  Metadata:
    Measured by: focus-mm benchmark cpu_methods --rows 'FSDG' --cfg-options model.amp=fast
    Setting: DINO ViT-S/16 at 128 pixels, a bank of 4 views, 14 epochs in batches of 64.
    Seeds: 1
  Results:
  - Task: Generalized Category Discovery
    Dataset: Cars-40, real to sketch (partial, filter domain, held-out originals)
    Metrics:
      Measured All (k-means, K given): 20.5
      Measured Old (k-means, K given): 24.2
      Measured New (k-means, K given): 17.1
  In Collection: FSDG
  Config: configs/fsdg/fsdg_vitb16_cars_real.py
- Name: fsdg_vitb16_cub_real
  In Collection: FSDG
  Config: configs/fsdg/fsdg_vitb16_cub_real.py
