import numpy
import tensorflow as tflow

PLAYERS = 200
GAMES = 1600
CLUBS = 16
PER_CLUB = 8
ROUNDS = 14000


def tournament():
  rs = numpy.random.RandomState(14)
  strength = rs.randn(PLAYERS)
  white, black = rs.randint(PLAYERS, size=(2, GAMES))
  won = rs.rand(GAMES) < 1 / (1 + numpy.exp(strength[black] - strength[white]))
  return strength, tflow.constant(numpy.stack([white, black, won], 1), tflow.int32)


class Ratings(tflow.Module):
  def __init__(self):
    super().__init__()
    self.skill = tflow.Variable(tflow.zeros(PLAYERS))

  @tflow.function
  def adjust(self, games):
    with tflow.GradientTape() as tape:
      edge = tflow.gather(self.skill, games[:, 0]) - tflow.gather(self.skill, games[:, 1])
      won = tflow.cast(games[:, 2], tflow.float32)
      loss = tflow.reduce_mean(tflow.nn.sigmoid_cross_entropy_with_logits(won, edge))
    self.skill.assign_sub(0.05 * tflow.convert_to_tensor(tape.gradient(loss, self.skill)))
    return loss


tflow.random.set_seed(14)
truth, table = tournament()
clubs = tflow.split(table, CLUBS)
ratings = Ratings()
for rnd in range(ROUNDS):
  mixed = [tflow.random.shuffle(club) for club in clubs]
  drawn = tflow.reshape(tflow.stack(mixed)[:, :PER_CLUB], (-1, 3))
  loss = ratings.adjust(drawn)
  if rnd % 1000 == 0:
    print("round", rnd, "loss %.4f" % loss)
print("correlation %.4f" % numpy.corrcoef(truth, ratings.skill.numpy())[0, 1])
