# Crashes in the way that its first argument names.
defmodule Shop.Cart do
  use GenServer

  @spec init(map()) :: {:ok, map()}
  def init(state), do: {:ok, state}

  @spec handle_call(String.t(), GenServer.from(), map()) :: {:reply, number(), map()}
  def handle_call(order, _from, state), do: {:reply, total(%{id: order}) + 1, state}

  @spec total(map()) :: number()
  def total(item), do: item.price + 1
end

case System.argv() do
  ["key", order] ->
    Enum.map([%{id: order}], fn item -> Shop.Cart.total(item) + 1 end)

  ["server", order] ->
    {:ok, cart} = GenServer.start(Shop.Cart, %{})

    try do
      GenServer.call(cart, order)
    catch
      :exit, _ -> Logger.flush()
    end
end
