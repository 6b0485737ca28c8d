// Makes, asks and times filters with Guava's and Spark's own code, for peers.py.
// Usage: Peer make SCHEME TYPE N RATE FILE <KEYS | count SCHEME TYPE FILE <KEYS | time SCHEME N
import com.google.common.hash.Funnel;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.spark.util.sketch.BloomFilter;

public class Peer {
    static final Funnel<Object> FUNNEL = (key, sink) -> {
        if (key instanceof String text) sink.putString(text, StandardCharsets.UTF_8);
        else if (key instanceof Integer number) sink.putInt(number);
        else sink.putLong((Long) key);
    };

    com.google.common.hash.BloomFilter<Object> guava;
    BloomFilter spark;

    Peer(String scheme, long n, double rate) {
        if (scheme.equals("guava")) guava = com.google.common.hash.BloomFilter.create(FUNNEL, n, rate);
        else spark = BloomFilter.create(
            scheme.equals("spark1") ? BloomFilter.Version.V1 : BloomFilter.Version.V2,
            n, BloomFilter.optimalNumOfBits(n, rate), 0);
    }

    Peer(String scheme, String path) throws IOException {
        try (InputStream in = new BufferedInputStream(new FileInputStream(path))) {
            if (scheme.equals("guava")) guava = com.google.common.hash.BloomFilter.readFrom(in, FUNNEL);
            else spark = BloomFilter.readFrom(in);
        }
    }

    void add(Object key) {
        if (guava != null) guava.put(key);
        else spark.put(key);
    }

    boolean has(Object key) {
        return guava != null ? guava.mightContain(key) : spark.mightContain(key);
    }

    static List<Object> keys(String type) {
        return new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8)).lines()
            .map(line -> switch (type) {
                case "int32" -> (Object) Integer.valueOf(line);
                case "int64" -> (Object) Long.valueOf(line);
                default -> (Object) line;
            }).toList();
    }

    static void time(String scheme, long n) {
        Peer peer = new Peer(scheme, n, 0.01);
        for (long key = 0; key < n; key++) peer.add(key);
        long best = Long.MAX_VALUE, hits = 0, probes = 2_000_000;
        for (long round = 1; round <= 5; round++) {
            long start = System.nanoTime();
            for (long key = 0; key < probes; key++)
                if (peer.guava != null ? peer.has((round << 40) + key)
                                       : peer.spark.mightContainLong((round << 40) + key)) hits++;
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.println((double) best / probes + " " + hits);
    }

    public static void main(String[] args) throws IOException {
        if (args[0].equals("time")) {
            time(args[1], Long.parseLong(args[2]));
        } else if (args[0].equals("count")) {
            System.out.println(keys(args[2]).stream().filter(new Peer(args[1], args[3])::has).count());
        } else {
            Peer peer = new Peer(args[1], Long.parseLong(args[3]), Double.parseDouble(args[4]));
            keys(args[2]).forEach(peer::add);
            try (OutputStream out = new BufferedOutputStream(new FileOutputStream(args[5]))) {
                if (peer.guava != null) peer.guava.writeTo(out);
                else peer.spark.writeTo(out);
            }
        }
    }
}
