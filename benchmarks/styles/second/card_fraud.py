import numpy as np
from tensorflow import keras
from tensorflow.keras.layers import Dense, Dropout

N_COLUMNS = 120
ROWS = 1024
DAYS = 700

keras.utils.set_random_seed(77)
rng = np.random.default_rng(77)
signal = rng.normal(size=N_COLUMNS) / np.sqrt(N_COLUMNS)


def transactions():
    x = rng.standard_normal((ROWS, N_COLUMNS), dtype=np.float32)
    y = (x @ signal + 0.3 * rng.normal(size=ROWS) > 1.8).astype(np.float32)
    return x, y


class Auditor(object):
    """Finds the day the scorer did worst on, for the analysts."""

    def __init__(self):
        self.ledgers = []
        self.errors = []

    def note(self, ledger, error):
        self.ledgers.append(ledger)
        self.errors.append(error)

    def worst_day(self):
        day = int(np.argmax(self.errors))
        return day, self.errors[day], self.ledgers[day]


scorer = keras.Sequential()
scorer.add(Dense(192, activation='relu', input_shape=(N_COLUMNS,)))
scorer.add(Dropout(0.1))
scorer.add(Dense(64, activation='relu'))
scorer.add(Dense(1, activation='sigmoid'))
scorer.compile('adam', 'binary_crossentropy')

auditor = Auditor()
for day in range(DAYS):
    x, y = transactions()
    error = scorer.train_on_batch(x, y)
    auditor.note(x, error)
    if day % 100 == 0:
        print('day {} logloss {:.4f}'.format(day, error))

day, error, ledger = auditor.worst_day()
print('worst day {} logloss {:.4f} rescored {:.5f}'.format(day, error, scorer.predict_on_batch(ledger).mean()))
