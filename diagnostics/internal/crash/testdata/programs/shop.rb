# Crashes in the way that its first argument names.
require "logger"

module Shop
  class Declined < StandardError; end

  class Cart
    def total(item) = item.price

    def parse_quantity(text) = Integer(text)

    def checkout
      parse_quantity(ARGV[1])
    rescue ArgumentError
      raise Declined, "order\nwas declined"
    end

    def descend(depth) = descend(depth + 1)
  end
end

cart = Shop::Cart.new
case ARGV[0]
when "nil" then [nil].each { |item| cart.total(item) }
when "cause" then cart.checkout
when "overflow" then cart.descend(0)
when "thread" then Thread.new { cart.total(nil) }.then { |thread| sleep 0.01 while thread.alive? }
when "signal" then Process.kill("SEGV", Process.pid)
when "logged"
  begin
    cart.parse_quantity(ARGV[1])
  rescue ArgumentError => error
    Logger.new($stderr).error(error)
  end
end
