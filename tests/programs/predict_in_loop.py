from common import batch, small_model, steps

model = small_model()
for step in steps(pause=0):
    x, _ = batch()
    values = model.predict(x, verbose=0)
