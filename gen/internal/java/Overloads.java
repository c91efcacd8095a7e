package com.pulumi.k8spolicy;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Conversions behind the setters that take enums and longs. Not for use outside this SDK. */
public final class Overloads {
    private static final long MAX_EXACT_INTEGER = 1L << 53;

    private Overloads() {}

    /** Pulumi carries numbers as doubles. The error does not quote the value, which may be secret. */
    public static Double exact(String field, long value) {
        if (value > MAX_EXACT_INTEGER || value < -MAX_EXACT_INTEGER) {
            throw new IllegalArgumentException(field + " is beyond 2^53, the largest integer that Pulumi carries exactly");
        }
        return (double) value;
    }

    public static List<Double> exact(String field, long first, long[] rest) {
        var values = new ArrayList<>(List.of(exact(field, first)));
        for (var value : rest) {
            values.add(exact(field, value));
        }
        return values;
    }

    public static <E> List<String> strings(E first, E[] rest, Function<E, String> valueOf) {
        var values = new ArrayList<>(List.of(valueOf.apply(first)));
        for (var constant : rest) {
            values.add(valueOf.apply(constant));
        }
        return values;
    }
}
