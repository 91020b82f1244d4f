// The peers in Weka: java -cp weka.jar peers.java NAME FOLDER...
// Prints for each folder the least CPU seconds and then the held-out chances, as a JSON list. See clock.py.

import java.io.ByteArrayInputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import weka.classifiers.Classifier;
import weka.core.Instances;
import weka.core.converters.CSVLoader;

class WekaPeers {
    static final Map<String, String> LEARNERS = Map.of(
        "NaiveBayes", "bayes.NaiveBayes",
        "BayesNet", "bayes.BayesNet -D -Q weka.classifiers.bayes.net.search.local.TAN",
        "SimpleCart", "trees.SimpleCart",
        "J48", "trees.J48",
        "Bagging", "meta.Bagging -I 10",
        "AdaBoostM1", "meta.AdaBoostM1 -I 125",
        "RotationForest", "meta.RotationForest -I 3");

    public static void main(String[] arguments) throws Exception {
        String[] words = ("weka.classifiers." + LEARNERS.get(arguments[0])).split(" ");
        // This thread's time leaves out the virtual machine's compiler and garbage collector.
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        for (String folder : Arrays.copyOfRange(arguments, 1, arguments.length)) {
            // Read as one table, so that both parts code their levels alike.
            List<String> lines = Files.readAllLines(Path.of(folder, "data.csv"));
            int count = lines.size() - 1;
            Files.readAllLines(Path.of(folder, "test.csv")).stream().skip(1).forEach(lines::add);
            CSVLoader loader = new CSVLoader();
            loader.setSource(new ByteArrayInputStream(String.join("\n", lines).getBytes()));
            Instances all = loader.getDataSet();
            all.setClassIndex(all.numAttributes() - 1);
            Instances training = new Instances(all, 0, count);

            Classifier classifier = null;
            double least = Double.MAX_VALUE, total = 0;
            for (int build = 0; build < 20 && total < 2; build++) { // the later builds run compiled
                classifier = Classifier.forName(words[0], Arrays.copyOfRange(words, 1, words.length));
                long start = clock.getCurrentThreadCpuTime();
                classifier.buildClassifier(training);
                double seconds = (clock.getCurrentThreadCpuTime() - start) / 1e9;
                least = Math.min(least, seconds);
                total += seconds;
            }
            StringBuilder line = new StringBuilder("[" + least);
            int event = all.classAttribute().indexOfValue("yes");
            for (int row = count; row < all.numInstances(); row++) {
                line.append(",").append(classifier.distributionForInstance(all.instance(row))[event]);
            }
            System.out.println(line + "]");
        }
    }
}
