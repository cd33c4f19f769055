// Stresses object and primitive streams, nested collectors and enums: punctuality figures of a timetable.
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

public final class FlightDelays implements Harness.Benchmark {
    private static final int QUERIES = 150;
    private static final int AIRPORTS = 40;

    private enum Carrier { ALPINE, BOREAL, COASTAL, DESERT, EQUATOR }

    private static final class Flight {
        final Carrier carrier;
        final int from, to, departure, minutes, delay;

        Flight(Harness.Rng rng) {
            carrier = Carrier.values()[rng.nextInt(5)];
            from = rng.nextInt(AIRPORTS);
            to = rng.nextInt(AIRPORTS);
            departure = rng.nextInt(1440);
            minutes = 40 + rng.nextInt(300);
            delay = rng.nextInt(4) == 0 ? rng.nextInt(180) : rng.nextInt(10);
        }

        int arrival() { return departure + minutes + delay; }

        boolean isLate() { return delay > 15; }
    }

    private final List<Flight> flights;

    private FlightDelays() {
        Harness.Rng rng = new Harness.Rng(102);
        flights = Stream.generate(() -> new Flight(rng)).limit(3000).collect(Collectors.toList());
    }

    public static void main(String[] args) {
        Harness.run(args, new FlightDelays());
    }

    @Override
    public long round(int scale) {
        long checksum = 0;
        for (int query = Harness.scaled(QUERIES, scale); query > 0; query--) {
            int hub = query % AIRPORTS;
            Map<Carrier, Map<Boolean, Long>> lateness = flights.stream()
                    .filter(flight -> flight.from != hub)
                    .collect(Collectors.groupingBy(flight -> flight.carrier, () -> new EnumMap<>(Carrier.class),
                            Collectors.partitioningBy(Flight::isLate, Collectors.counting())));
            checksum = Harness.mix(checksum, lateness.values().stream().mapToLong(counts -> counts.get(true)).sum());

            int[] delays = flights.stream().filter(Flight::isLate).mapToInt(flight -> flight.delay).sorted().toArray();
            checksum = Harness.mix(checksum, delays[delays.length * 9 / 10]);
            checksum = Harness.mixDouble(checksum, Arrays.stream(delays).skip(hub).average().orElse(0));
            checksum = Harness.mix(checksum, reachableThrough(hub));

            int busiestHour = IntStream.range(0, 6).boxed()
                    .max(Comparator.comparing(hour ->
                            flights.stream().filter(f -> f.to == hub && f.arrival() / 240 == hour).count()))
                    .orElseThrow();
            checksum = Harness.mix(checksum, busiestHour);
        }
        return checksum;
    }

    private long reachableThrough(int hub) {
        List<Flight> leaving = flights.stream().filter(flight -> flight.from == hub).collect(Collectors.toList());
        return flights.stream()
                .filter(first -> first.to == hub)
                .flatMap(first -> leaving.stream()
                        .filter(second -> second.carrier == first.carrier && second.departure > first.arrival())
                        .map(second -> first.from * AIRPORTS + second.to))
                .distinct()
                .count();
    }
}
