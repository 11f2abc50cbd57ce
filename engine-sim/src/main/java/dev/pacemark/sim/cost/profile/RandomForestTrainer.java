package dev.pacemark.sim.cost.profile;

import dev.pacemark.common.io.Slf4jInitializer;
import dev.pacemark.sim.cost.profile.TreeNode.NodeSplit;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.hipparchus.random.MersenneTwister;
import org.slf4j.LoggerFactory;
import smile.base.cart.CART;
import smile.base.cart.InternalNode;
import smile.base.cart.LeafNode;
import smile.base.cart.Loss;
import smile.base.cart.Node;
import smile.base.cart.Split;
import smile.data.DataFrame;
import smile.data.Tuple;
import smile.data.type.DataTypes;
import smile.data.type.StructField;
import smile.math.MathEx;
import smile.regression.RegressionTree;

/**
 * Trains the trees of a random forest with Smile.
 *
 * <p>Smile's {@code RandomForest} draws different bootstrap samples than scikit-learn, and breaks
 * ties between features by taking the first. Sparse profiles have many such ties, so this class
 * breaks them at random.
 */
final class RandomForestTrainer {
  private static final StructField RESPONSE = new StructField("ms", DataTypes.DoubleType);
  private static final double RESOLUTION_MS = 0x1p-32;

  static {
    Slf4jInitializer.initializeSilently(LoggerFactory::getILoggerFactory);
  }

  private final TrainingSet rows;
  private final DataFrame frame;
  private final Tuple[] tuples;
  private final int[][] order;
  private final Loss loss;

  RandomForestTrainer(TrainingSet rows) {
    this.rows = rows;
    // Add a dummy feature: Smile shuffles features only if it samples fewer than all.
    double[][] table = new double[rows.size()][rows.getFeatureCount() + 1];
    for (int row = 0; row < table.length; row++) {
      for (int feature = 0; feature < rows.getFeatureCount(); feature++) {
        table[row][feature] = rows.features()[row][feature];
      }
    }
    frame = DataFrame.of(table);
    tuples = Stream.of(table).map(row -> Tuple.of(row, frame.schema())).toArray(Tuple[]::new);
    order = CART.order(frame);
    // Quantize the times so that sums are exact and rounding cannot break ties between splits.
    double[] timesMs = new double[rows.size()];
    Arrays.setAll(timesMs, row -> Math.rint(rows.timesMs()[row] / RESOLUTION_MS) * RESOLUTION_MS);
    loss = Loss.ls(timesMs);
  }

  /** Returns an ordered stream that trains each tree lazily. */
  Stream<TreeNode> trainTrees(int count, int depth, int seed) {
    MersenneTwister seeds = new MersenneTwister(seed);
    IntStream draws = IntStream.generate(() -> nextInt(Integer.MAX_VALUE, seeds));
    int[] treeSeeds = draws.limit(count).toArray();
    return Arrays.stream(treeSeeds).parallel().mapToObj(treeSeed -> trainTree(treeSeed, depth));
  }

  private TreeNode trainTree(int seed, int depth) {
    MersenneTwister random = new MersenneTwister(seed);
    int[] drawCounts = new int[rows.size()];
    for (int i = 0; i < drawCounts.length; i++) {
      drawCounts[nextInt(drawCounts.length, random)]++;
    }
    MathEx.setSeed(seed + 2L);
    int featureCount = rows.getFeatureCount();
    int maxDepth = depth + 1; // Smile counts the root as depth 1.
    int maxLeaves = Integer.MAX_VALUE;
    RegressionTree tree =
        new RegressionTree(
            frame, loss, RESPONSE, maxDepth, maxLeaves, 1, featureCount, drawCounts, order) {
          @Override
          protected Optional<Split> findBestSplit(
              LeafNode node, int from, int to, boolean[] unsplittable) {
            unsplittable[unsplittable.length - 1] = true;
            return to - from < 2
                ? Optional.empty()
                : super.findBestSplit(node, from, to, unsplittable);
          }
        };
    int[] sampleRows = IntStream.range(0, rows.size()).filter(row -> drawCounts[row] > 0).toArray();
    return convertNode(tree.root(), sampleRows, 0, sampleRows.length, drawCounts);
  }

  /** Smile does not expose thresholds, so each is recomputed from the rows that it separates. */
  private TreeNode convertNode(Node node, int[] sampleRows, int from, int to, int[] drawCounts) {
    double sumMs = 0;
    for (int i = from; i < to; i++) {
      sumMs += rows.timesMs()[sampleRows[i]] * drawCounts[sampleRows[i]];
    }
    if (!(node instanceof InternalNode split)) {
      return new TreeNode(sumMs / node.size(), to - from, null);
    }
    double lowMax = Double.NEGATIVE_INFINITY;
    double highMin = Double.POSITIVE_INFINITY;
    int middle = from;
    for (int i = from; i < to; i++) {
      int row = sampleRows[i];
      float value = rows.features()[row][split.feature()];
      if (split.branch(tuples[row])) {
        lowMax = Math.max(lowMax, value);
        sampleRows[i] = sampleRows[middle];
        sampleRows[middle++] = row;
      } else {
        highMin = Math.min(highMin, value);
      }
    }
    TreeNode low = convertNode(split.trueChild(), sampleRows, from, middle, drawCounts);
    TreeNode high = convertNode(split.falseChild(), sampleRows, middle, to, drawCounts);
    NodeSplit nodeSplit = new NodeSplit(split.feature(), (lowMax + highMin) / 2, low, high);
    return new TreeNode(sumMs / node.size(), to - from, nodeSplit);
  }

  /** Matches NumPy's {@code randint}: rejection sampling on draws masked to the bound's bits. */
  private static int nextInt(int bound, MersenneTwister random) {
    int mask = bound == 1 ? 0 : -1 >>> Integer.numberOfLeadingZeros(bound - 1);
    int draw;
    do {
      draw = random.nextInt() & mask;
    } while (draw >= bound);
    return draw;
  }
}
