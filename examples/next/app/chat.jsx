"use client";
import "threadkeep/widget";

export const Chat = () => <threadkeep-chat endpoint="/support" />;
