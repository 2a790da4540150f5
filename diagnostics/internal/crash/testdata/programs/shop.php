<?php
// Crashes in the way that its first argument names.
namespace Shop;

class Cart
{
    public function total(?object $item): int
    {
        return $item->price();
    }

    public function share(int $people): int
    {
        return intdiv(10, $people);
    }

    public function checkout(string $order): void
    {
        try {
            array_map(fn (int $people): int => $this->share($people), [0]);
        } catch (\Error $error) {
            throw new \RuntimeException("order $order\nwas declined", 0, $error);
        }
    }
}

$cart = new Cart();
match ($argv[1]) {
    'null' => $cart->total(null),
    'cause' => $cart->checkout($argv[2]),
    'memory' => str_repeat('x', 1 << 30),
};
