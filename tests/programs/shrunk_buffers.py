import ctypes  # noqa: F401 (for the fix)

from common import batch, small_model, steps

model = small_model()
headers = []
for step in steps():
    packets = [bytearray(b"x") * 120000 for _ in range(5)]
    model.train_on_batch(*batch())
    for packet in packets:
        del packet[600:]
    headers += packets
