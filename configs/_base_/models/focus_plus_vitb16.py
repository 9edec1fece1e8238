_base_ = 'focus_vitb16.py'

# z is fitted to the known classes; the class token keeps more of the novel ones.
model = dict(feature='cls', blend=dict(trained_share='auto'))
