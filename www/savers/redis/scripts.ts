// A log is one hash, with its head and its rows, so Redis can only expire or evict it whole. Two
// sorted sets list the logs: `names`, and `recent`, whose members are a padded time and then the name.

export const TIME_DIGITS = 16;
export const HEAD_FIELDS = ["incarnation", "next", "first", "updated", "summary"];

export const READ = `
  local kept, rows = redis.call('HMGET', KEYS[1], 'first', 'next'), {}
  if not kept[1] then return rows end
  for number = math.max(kept[1], ARGV[1]), math.min(kept[2], ARGV[2]) - 1 do
    rows[#rows + 1] = redis.call('HGET', KEYS[1], number) or nil
  end
  return rows`;

export const WRITE = `
  local log, recent, names = unpack(KEYS)
  local name, expected, lifetime, incarnation, next, first, updated, summary = unpack(ARGV, 1, 8)
  local old = redis.call('HMGET', log, 'incarnation', 'next', 'first', 'updated')
  if expected ~= (old[1] and old[1] .. ':' .. old[2] or '') then return 0 end

  if not incarnation then
    redis.call('UNLINK', log)
    redis.call('ZREM', names, name)
  else
    -- This comes first because a full server refuses only a script's first write.
    redis.call('HSET', log, 'incarnation', incarnation, 'next', next, 'first', first, 'updated', updated, 'summary', summary)
    for place = 9, #ARGV do redis.call('HSET', log, next - 1 - (#ARGV - place), ARGV[place]) end
    if old[1] then
      for number = tonumber(old[3]), math.min(first, old[2]) - 1 do redis.call('HDEL', log, number) end
    else
      redis.call('ZADD', names, 0, name)
    end
    if lifetime == '' then redis.call('PERSIST', log) else redis.call('PEXPIRE', log, lifetime) end
  end
  if old[1] then redis.call('ZREM', recent, old[4] .. name) end
  if incarnation then redis.call('ZADD', recent, 0, updated .. name) end
  return 1`;

/** Walks down a set between two bounds, and clears out what expired logs have left behind. */
export const LIST = `
  local walked, recent, names = unpack(KEYS)
  local prefix, high, low, limit, found = ARGV[1], ARGV[2], ARGV[3], tonumber(ARGV[4]), {}
  while #found < limit do
    local members = redis.call('ZREVRANGEBYLEX', walked, high, low, 'LIMIT', 0, math.min(limit - #found, 1000))
    if #members == 0 then break end
    for _, member in ipairs(members) do
      local name = walked == recent and member:sub(${TIME_DIGITS + 1}) or member
      local head = redis.call('HMGET', prefix .. name, '${HEAD_FIELDS.join("', '")}')
      if not head[1] then
        redis.call('ZREM', walked, member)
        redis.call('ZREM', names, name)
      elseif walked == recent and member ~= head[4] .. name then
        redis.call('ZREM', recent, member)
      else
        found[#found + 1] = { name, unpack(head) }
      end
    end
    high = '(' .. members[#members]
  end
  return found`;
