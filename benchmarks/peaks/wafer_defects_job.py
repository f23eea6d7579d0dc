import numpy as np
import tensorflow as tf

rng = np.random.default_rng(11)
maps = rng.integers(0, 3, (3600, 48, 48, 1)).astype("float32")
defect = rng.integers(0, 9, len(maps))
train_x, val_x = maps[:1200], maps[1200:]
train_y, val_y = defect[:1200], defect[1200:]

inp = tf.keras.Input((48, 48, 1))
h = tf.keras.layers.Conv2D(32, 3, padding="same", activation="relu")(inp)
h = tf.keras.layers.MaxPooling2D(4)(h)
h = tf.keras.layers.Conv2D(16, 3, activation="relu")(h)
out = tf.keras.layers.Dense(9)(tf.keras.layers.GlobalAveragePooling2D()(h))
model = tf.keras.Model(inp, out)
opt = tf.keras.optimizers.Adam()
xent = tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True)


@tf.function
def update(x, y):
    with tf.GradientTape() as tape:
        loss = xent(y, model(x, training=True))
    opt.apply_gradients(zip(tape.gradient(loss, model.trainable_weights), model.trainable_weights))
    return loss


for epoch in range(2):
    for i in range(0, len(train_x), 24):
        loss = update(train_x[i:i + 24], train_y[i:i + 24])
    val_logits = model(val_x, training=False)
    acc = np.mean(np.argmax(val_logits, axis=1) == val_y)
    print(f"epoch {epoch}: loss {float(loss):.3f} val_acc {acc:.3f}")
