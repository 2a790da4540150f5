package shop;

/** Crashes in the way that its argument names. */
public class Shop {
    static class Declined extends RuntimeException {}

    static int parseQuantity(String text) { return Integer.parseInt(text); }
    static void charge() { throw new Declined(); }
    static int descend(int depth) { return descend(depth + 1) + 1; }

    static void order(String id) {
        try {
            parseQuantity(id);
        } catch (RuntimeException e) {
            RuntimeException outer = new IllegalStateException("order " + id + "\nfailed", e);
            outer.addSuppressed(new IllegalArgumentException("close", new ArithmeticException()));
            throw outer;
        }
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "cause" -> order(args[1]);
            case "thread" -> new Thread(Shop::charge).start();
            case "overflow" -> descend(0);
            case "printed" -> {
                try { charge(); } catch (Declined e) { e.printStackTrace(); }
            }
            default -> {
                var field = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
                field.setAccessible(true);
                field.getType().getMethod("putAddress", long.class, long.class).invoke(field.get(null), 0L, 0L);
            }
        }
    }
}
