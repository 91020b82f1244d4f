// Weka's side of learners_speed.py. Prints the least CPU seconds that building a classifier took.
// Arguments: an ARFF file whose last attribute is the class, the number of builds, a class name, its options.

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import weka.classifiers.Classifier;
import weka.core.Instances;
import weka.core.converters.ConverterUtils.DataSource;

class WekaBuildTime {
    public static void main(String[] arguments) throws Exception {
        Instances table = DataSource.read(arguments[0]);
        table.setClassIndex(table.numAttributes() - 1);
        // This thread's time leaves out the virtual machine's compiler and garbage collector.
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        long least = Long.MAX_VALUE;
        for (int build = 0; build < Integer.parseInt(arguments[1]); build++) {
            Classifier classifier = Classifier.forName(arguments[2], Arrays.copyOfRange(arguments, 3, arguments.length));
            long start = clock.getCurrentThreadCpuTime();
            classifier.buildClassifier(table);
            least = Math.min(least, clock.getCurrentThreadCpuTime() - start);
        }
        System.out.println(least / 1e9);
    }
}
