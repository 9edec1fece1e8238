# The paper to the letter: Eq. 3-5 as printed, Eq. 21's prototypes, and no gradient clipping.
# It is here to be compared with, not to be used; see docs/method.md.
_base_ = 'focus_vitb16_cars_real.py'

model = dict(neck=dict(as_written=True), head=dict(supcon='prototypes'), feature='z')
optim_wrapper = dict(clip_grad=None)
